from latticemt_cli.main import main

main()
