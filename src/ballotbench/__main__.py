from ballotbench.cli import main

main()
