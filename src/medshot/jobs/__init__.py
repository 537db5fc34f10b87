"""Long tagging jobs: several processes, and a record of what is done."""
