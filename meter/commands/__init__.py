"""The subcommands that build and use a meter."""
