#include "data_utils.h"

#include <fstream>

void Load(const std::string& path, void* bytes, size_t size) { std::ifstream(path).read((char*)bytes, size); }
void Save(const std::string& path, const void* bytes, size_t size) { std::ofstream(path).write((char*)bytes, size); }
