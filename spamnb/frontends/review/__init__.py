"""The review page: a local web application over the verdict log and the library."""
