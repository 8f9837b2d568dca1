from cobot_test.cli.app import main

main()
