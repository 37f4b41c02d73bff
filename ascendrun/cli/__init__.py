"""The click commands and their output. `app` lists the commands; `exits` turns errors into exit codes."""
