"""From a tournament file to played matches: settings, schedule, one match, and workers."""
