! Ends the program unless the condition holds.
subroutine check(condition, what)
  implicit none
  logical, intent(in) :: condition
  character(*), intent(in) :: what
  if (condition) return
  print '(2a)', 'wrong: ', what
  error stop 1
end subroutine
