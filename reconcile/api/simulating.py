from .base import RegistryBase


class SimulationMethods(RegistryBase):
    pass
