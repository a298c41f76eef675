from .surfaces.entry import main

main()
