#include "os/access.h"

#include "os/temporary.h"
#include "os/windows/win32.h"

#include <aclapi.h>
#include <stdlib.h>

typedef union user {
    TOKEN_USER token;
    BYTE room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} user;

/* It lives in `room`. NULL on failure. */
static PSID find_user(user *room)
{
    HANDLE token;
    DWORD size;
    if (!SUCCEEDS(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)))
        return NULL;
    const bool ok = SUCCEEDS(GetTokenInformation(token, TokenUser, room, sizeof *room, &size));
    CloseHandle(token);
    return ok ? room->token.User.Sid : NULL;
}

/* The list with those rights added, for LocalFree(), or NULL. */
static ACL *with_rights(ACL *list, PSID user, DWORD rights)
{
    EXPLICIT_ACCESS_W grant = {.grfAccessPermissions = rights, .grfAccessMode = GRANT_ACCESS};
    ACL *longer = NULL;
    BuildTrusteeWithSidW(&grant.Trustee, user);
    const DWORD error = SetEntriesInAclW(1, &grant, list, &longer);
    return error == ERROR_SUCCESS || fail_with(error) ? longer : NULL;
}

/* Such a list takes nothing from the file's folder. */
static bool hold_alone(SECURITY_DESCRIPTOR *security, ACL *list)
{
    return list && InitializeSecurityDescriptor(security, SECURITY_DESCRIPTOR_REVISION) &&
           SetSecurityDescriptorDacl(security, TRUE, list, FALSE) &&
           SetSecurityDescriptorControl(security, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
}

HANDLE create_private_file(const char *path)
{
    user room;
    SECURITY_DESCRIPTOR security;
    HANDLE file = INVALID_HANDLE_VALUE;
    PSID self = find_user(&room);
    ACL *list = self ? with_rights(NULL, self, FILE_ALL_ACCESS) : NULL;
    wchar_t *wide = hold_alone(&security, list) ? wide_path(path) : NULL;
    if (wide) {
        file = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE | WRITE_DAC, SHARE_ALL,
                           &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), &security, FALSE},
                           CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
        (void)SUCCEEDS(file != INVALID_HANDLE_VALUE);
    }
    free(wide);
    LocalFree(list);
    return file;
}

/* What the input inherited becomes the output's own, since that may lie in a more open folder. */
void copy_permissions(int from, int to)
{
    PSID owner;
    ACL *list;
    void *found;
    if (GetSecurityInfo(handle_of(from), SE_FILE_OBJECT,
                        OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, NULL, &list,
                        NULL, &found) != ERROR_SUCCESS)
        return;
    void *entry;
    for (DWORD i = 0; list && GetAce(list, i, &entry); i++)
        ((ACE_HEADER *)entry)->AceFlags &= ~INHERITED_ACE;
    /* The output stays this user's, who has yet to give it its name. */
    user room;
    PSID self = find_user(&room);
    const bool is_others = list && self && !(owner && EqualSid(owner, self));
    ACL *longer = is_others ? with_rights(list, self, DELETE) : NULL;
    SECURITY_DESCRIPTOR security;
    if (!list)
        give_usual_permissions(NULL, to);
    else if (hold_alone(&security, is_others ? longer : list))
        (void)SetKernelObjectSecurity(handle_of(to), DACL_SECURITY_INFORMATION, &security);
    LocalFree(longer);
    LocalFree(found);
}

void give_usual_permissions(const temporary *file, int descriptor)
{
    (void)file;
    user room;
    PSID self = find_user(&room);
    ACL *list = self ? with_rights(NULL, self, FILE_ALL_ACCESS) : NULL;
    if (list)
        (void)SetSecurityInfo(handle_of(descriptor), SE_FILE_OBJECT,
                              DACL_SECURITY_INFORMATION | UNPROTECTED_DACL_SECURITY_INFORMATION,
                              NULL, NULL, list, NULL);
    LocalFree(list);
}

bool has_writer(int descriptor)
{
    HANDLE file = handle_of(descriptor);
    if (GetFileType(file) != FILE_TYPE_DISK)
        return false;
    HANDLE again = ReOpenFile(file, GENERIC_READ, SHARE_ALL & ~FILE_SHARE_WRITE, 0);
    if (again == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(again);
    return false;
}
