"""The command line. Commands import the library inside `run`, so each pays only for what it uses."""
