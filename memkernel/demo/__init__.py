"""The playbooks, and a folder with an invented store to try them on."""
