// All pages work without scripts. These keep them current, and spare reloads.

import "./forms.js";
import { follow } from "./refresh.js";

follow();
