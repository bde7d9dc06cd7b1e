"""Private: users' files and public data sets, read into examples."""
