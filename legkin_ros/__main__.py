from legkin_ros.cli.main import main

main()
