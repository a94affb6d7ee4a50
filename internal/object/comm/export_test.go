package comm

const SmallSplit, ProcessSetHint = smallSplit, processSetHint

func (c *Comm) PointContext() any { return c.context }
