declare const PACKAGE_VERSION: string | undefined;

/** The build fills it in from package.json. */
export const VERSION: string = typeof PACKAGE_VERSION === "string" ? PACKAGE_VERSION : "unbuilt";
