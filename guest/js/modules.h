/* Joins the engine's ES modules to lib/modules/es.js. */
#pragma once

#include "js/engine/engine.h"

void modules_init(JSRuntime *rt);
