# Found only through the RUNPATH of whoever asks.
shared_module('hidden', 'hidden.c')
shared_module('own_driver', 'own_driver.c', dependencies: dl)
