from medshot.cli.app import main

main()
