#pragma once

// Tables for a paper. Names stay text, whatever characters they hold.

#include "score/tables.h"

namespace stemfill {

/// GitHub's dialect.
std::string markdown(const ScoreTable& table);

/// A floating table that needs no package.
std::string latex(const ScoreTable& table);

}  // namespace stemfill
