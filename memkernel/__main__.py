from memkernel.cli import main

main()
