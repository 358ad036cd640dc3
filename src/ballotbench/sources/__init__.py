"""Publishers' files: fetching them, parsing them, and building the bundled tables."""
