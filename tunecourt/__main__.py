from tunecourt.cli.app import main

main()
