"""Private: table queries in the language of TabFact."""
