/** The part of jStat that is used here. The package brings no types. */
declare module "jstat" {
  const jStat: {
    mean(values: readonly number[]): number;
    variance(values: readonly number[], isSample: boolean): number;
    combinationln(total: number, chosen: number): number;
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
