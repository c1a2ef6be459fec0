"""Who worked how long on what. Days come in as YYYY-MM-DD, and are `date` objects from then on."""
