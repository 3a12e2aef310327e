"""The site's pages. They share the report's templates, styles and viewer."""
