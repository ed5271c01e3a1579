import { byId } from "./dom.js";
import { showPlans } from "./viewer.js";

showPlans(JSON.parse(byId("data").textContent));
