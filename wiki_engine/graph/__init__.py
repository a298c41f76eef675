"""Links between pages: walking them, hubs, routes and discovery."""
