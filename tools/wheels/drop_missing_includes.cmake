# The ROS wheels export include folders of the machine that built them, and CMake refuses a target
# that names a missing folder. This removes them from each target.
function(legkin_keep_existing_includes)
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    set(kept "")
    foreach(folder IN LISTS folders)
      if(EXISTS "${folder}" OR NOT IS_ABSOLUTE "${folder}")
        list(APPEND kept "${folder}")
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${kept})
  endforeach()
endfunction()

cmake_language(DEFER CALL legkin_keep_existing_includes)
