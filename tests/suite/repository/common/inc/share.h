#pragma once
constexpr int kShare = 64;
