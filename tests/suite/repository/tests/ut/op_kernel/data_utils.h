#pragma once
#include <string>

void Load(const std::string& path, void* bytes, size_t size);
void Save(const std::string& path, const void* bytes, size_t size);
