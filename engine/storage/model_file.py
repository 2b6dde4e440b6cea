from engine.storage.saved_files import load_model, save_model

__all__ = ["load_model", "save_model"]
