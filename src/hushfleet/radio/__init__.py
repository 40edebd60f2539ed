"""How broadcasts travel, and the model of the air that loses and delays them."""
