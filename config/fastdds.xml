<?xml version="1.0" encoding="UTF-8"?>
<!-- A node listens on UDP, not on shared memory. In Fast DDS 2.14, a killed process's peers may
     keep writing to its shared-memory port, and its successor then never hears from them.
     The transport itself cannot be left out: the discovery range LOCALHOST always adds it. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="legkin_ros" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
