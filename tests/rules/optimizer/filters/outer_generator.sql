SELECT explode_outer(licences) FROM drivers;
