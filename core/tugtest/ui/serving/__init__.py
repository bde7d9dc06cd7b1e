"""Private: starting the dashboard's server, and deciding who may come in."""
