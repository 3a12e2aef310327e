"""The site's server. It needs the extra named serve."""
