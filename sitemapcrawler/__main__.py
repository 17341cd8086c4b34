from sitemapcrawler.cli.main import main

main()
