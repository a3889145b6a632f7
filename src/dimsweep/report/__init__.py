"""Tables, conclusions and the HTML page. All are built from the store alone."""
