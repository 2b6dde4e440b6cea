from engine.storage.saved_files import load_project, save_project

__all__ = ["load_project", "save_project"]
