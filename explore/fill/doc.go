// Package fill finds instances for the empty and thin parts of an instance space, and writes them as a sweep.
// It automates what Alipour, Muñoz and Smith-Miles (2023, section 3.4) do by hand, and measures coverage by the equal
// bins that they propose (section 5.2.3). It generates instances and computes their features, but solves none.
//
// The search varies, on logarithmic scales, the parameters of instances that lie near empty cells, and ends early once
// 1,000 in a row reach no new cell. Each empty cell that it has reached gets one instance, the widest gaps first, and the
// rest go to the thinnest cells. A cell with one or two instances is thin. Instances with no optimum occupy no cell: the
// search keeps away from parameters that gave such instances, but cannot rule them out.
//
// The sweep has the settings, solvers and CPU model of the first bundle that has all the solvers. It makes exactly the
// instances that were found, unless its seed is changed.
//
// In the [Report], before and after give the coverage. Each region under unreached names the features that an instance
// there needs, and generators has the ranges that were searched.
package fill
