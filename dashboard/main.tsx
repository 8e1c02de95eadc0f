import "./styles/tokens.css";
import "./styles/base.css";
import { render } from "preact";
import { App } from "./shell/app.js";

render(<App />, document.getElementById("app") ?? document.body);
