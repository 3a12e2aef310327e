"""HTML pages that need nothing else: a run's report, and each entrant's feedback."""
