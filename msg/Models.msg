# The models that model_builder holds. Published latched, at each change.

ModelInfo[] models
