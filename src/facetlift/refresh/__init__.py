"""What the sources hold, and over which periods and variations each experiment is counted."""
