"""Programs and weights as bimachines, on which equality is decided at every length."""
