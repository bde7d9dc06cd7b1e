"""Private: an editor for directed acyclic graphs, by mouse and by keyboard."""
