workspace(name = "object_detection")
