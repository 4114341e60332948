"""The commands, a few related ones to a module. `main.COMMANDS` lists them."""
