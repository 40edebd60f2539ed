"""What an operator touches: the station's HTTP server, its live page, and the client behind the commands."""
